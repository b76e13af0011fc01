model: py:judge.py:grounded
tasks: tasks.yaml
profile: quick
