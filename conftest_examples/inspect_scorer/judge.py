from inspect_ai.model import ModelOutput
from inspect_ai.scorer import CORRECT, INCORRECT, Target, model_graded_qa
from inspect_ai.solver import TaskState

from pytest_judgesheet import grader

grade = model_graded_qa(model="openai/gpt-6-luna")


@grader(measures="correctness")
async def correct(question, answer, *, reference):
    output = ModelOutput.from_content("none/none", answer)
    state = TaskState("none/none", sample_id=1, epoch=1, input=question, messages=[], output=output)
    score = await grade(state, Target(reference))
    return {CORRECT: True, INCORRECT: False}.get(score.value)
