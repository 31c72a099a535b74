"""The compiled batch: one engine, and the Gymnasium `VectorEnv` over it."""
