"""The incident agents with a language model: it reasons, and code checks all that it says."""
