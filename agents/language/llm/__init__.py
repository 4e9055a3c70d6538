"""Understanding and explaining with a language model. What it says is data: it confirms nothing."""
