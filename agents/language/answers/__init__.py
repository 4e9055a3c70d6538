"""From a typed question to its answer in words. Nothing here reads a sentence, or moves a robot."""
