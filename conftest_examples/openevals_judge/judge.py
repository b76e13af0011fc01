from openevals.llm import create_async_llm_as_judge
from openevals.prompts import CORRECTNESS_PROMPT

from pytest_judgesheet import grader

evaluate = create_async_llm_as_judge(prompt=CORRECTNESS_PROMPT, model="openai:gpt-6-luna")


@grader(measures="correctness")
async def correct(question, answer, *, reference):
    result = await evaluate(inputs=question, outputs=answer, reference_outputs=reference)
    return result["score"]
