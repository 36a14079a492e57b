"""What the screening analyses share: the networks, and the fitted decisions that weigh what they see."""
