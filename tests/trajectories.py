from crossing_env.checks.trajectories import contrast, differences, snapshot, subscripts


def require_same(first, second, claim):
    """Raise AssertionError with `claim` and the first difference, if there is one."""
    for keys, *values in differences(first, second):
        if keys[-1:] != ("t",):  # RecordEpisodeStatistics and Monitor time each episode.
            raise AssertionError(f"{claim}: {subscripts(keys)}{contrast(*values)}")


def record(env, actions):
    """A copy of what each step returns, and of the reset after each ending."""
    outputs = []
    for action in actions:
        outputs.append(snapshot(step := env.step(action)))
        if step[2] or step[3]:
            outputs.append(snapshot(env.reset()))
    return outputs
