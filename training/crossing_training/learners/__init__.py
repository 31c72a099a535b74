"""Learners: functions `learn(env_id, steps, gamma, seed)` that train and give back a policy."""
