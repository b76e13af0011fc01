model: openai/gpt-6-luna
prompt: grounded.txt
labels: {grounded: pass, ungrounded: fail}
measures: faithfulness
tasks: tasks.yaml
