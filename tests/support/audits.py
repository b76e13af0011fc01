"""An audit's datasheet, without the command around it."""

from pytest_judgesheet.audit import sheet


def audit(path, **options):
    return sheet.audit(path, **options)[0]
