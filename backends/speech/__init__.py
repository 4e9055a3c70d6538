"""The microphone, transcriber and speaker.

Their libraries run in child processes, away from the terminal and the GIL.
"""
