"""Two ways to compute the tick rule, and the state that passes between them."""
