"""The fitted tree models, which are immutable: how they predict, print and export their trees."""
