"""Pure prediction: bounds, simulator, cost and choice."""
