def learn(env_id, steps, gamma, seed):
    yield steps // 2, "random"
    yield steps, "lookahead-3"


def broken(env_id, steps, gamma, seed):
    raise RuntimeError("diverged")
