"""The handlers of a console's requests, a module for each subject."""
