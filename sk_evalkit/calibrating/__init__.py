"""Whether probabilities and predicted amounts are right, and whether they have drifted."""
