"""What a user's turns teach: by rules in `rules`, through a language model in `model`."""
