"""Single models. A learner is any function from data to a model, so each can join an ensemble."""
