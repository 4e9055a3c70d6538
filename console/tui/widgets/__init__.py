"""The widgets and messages that panes and screens are made of."""
