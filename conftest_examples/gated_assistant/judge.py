import re

from pytest_judgesheet import grader


def figures(text):
    return set(re.findall(r"(\d+) (days|working|euros|minutes|characters|months|percent)", text))


@grader(measures="faithfulness")
def grounded(question, answer, *, context):
    """A rule that suits these help pages. Call a model in its place."""
    if not figures(answer):
        return "The answer gives no figure. Verdict: fail"
    if unsupported := figures(answer) - figures(context):
        return f"The page does not say {' '.join(min(unsupported))}. Verdict: fail"
    return "Every figure is on the page. Verdict: pass"
