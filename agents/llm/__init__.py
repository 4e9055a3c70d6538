"""What every agent needs to use a language model: the choice of model, prompts and the repair of bad output."""
