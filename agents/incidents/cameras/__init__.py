"""What a robot's cameras show, and how that sits with its logs."""
