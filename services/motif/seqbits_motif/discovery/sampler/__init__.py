"""The Gibbs sampler, and the words that its chains start from."""
