"""What feeds the photo memory with trusted captions."""
