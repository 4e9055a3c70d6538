"""Motion planning: from what each arm is to do in a round to one checked trajectory for all of them."""
