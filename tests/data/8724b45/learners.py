def learn(env_id, steps, gamma, seed, depth=0):
    yield steps // 2, "random"
    yield steps, f"lookahead-{depth}" if depth else "forward"
