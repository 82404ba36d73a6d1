"""Many runs over a grid of params and seeds, on any `concurrent.futures.Executor`."""
