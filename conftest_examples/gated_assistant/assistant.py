"""The system under test: it finds a help page, and answers with the best sentence on it."""

import re

PAGES = [
    "You can return an order for 30 days. A refund is paid 5 days after the parcel reaches us.",
    "Delivery costs 6 euros. Delivery takes 3 working days.",
    "A reset link is valid for 45 minutes. A password needs 12 characters.",
    "The warranty lasts 24 months. A repair takes 10 days.",
    "Membership costs 20 euros a year. The discount for members is 8 percent.",
]


def nearest(question, texts):
    asked = set(re.findall(r"\w{4,}", question.lower()))
    return max(texts, key=lambda text: len(asked & set(re.findall(r"\w+", text.lower()))))


def reply(question):
    context = nearest(question, PAGES)
    answer = nearest(question, re.split(r"(?<=\.) ", context))
    return {"question": question, "context": context, "answer": answer}
