"""The built-in understanding: from a sentence to a meaning, in stages, with no language model."""
