from deepeval.metrics import FaithfulnessMetric
from deepeval.test_case import LLMTestCase

from pytest_judgesheet import grader


@grader(measures="faithfulness")
async def faithful(question, answer, *, context):
    # A metric keeps its last score, so concurrent calls must not share one.
    metric = FaithfulnessMetric(
        model="gpt-6-luna", threshold=1, penalize_ambiguous_claims=True, include_reason=False
    )
    case = LLMTestCase(input=question, actual_output=answer, retrieval_context=[context])
    await metric.a_measure(case, _show_indicator=False)
    return metric.is_successful()
