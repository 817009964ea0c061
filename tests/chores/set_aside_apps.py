"""Chores on real apps that are kept from tuning. Do not read them while you work on the agent."""

from chore import Add, Edit, Remove, change, impossible, question
from matchers import anything, replaced

GARDEN = "/sam/garden-planner"
BOOKS = "/admin/bookshop/book/"

CHORES = [
    change("aside-wiki-1", "wiki", "/doku.php?id=meetings", "we moved the weekly meeting from Tuesday to Wednesday, please correct this page",
           Edit("page/meetings", {"text": replaced("Tuesday", "Wednesday")})),
    question("aside-wiki-2", "wiki", "/doku.php?id=start", "What extension do I call about payroll?", r"\b2140\b", r"2275|2318|2406"),

    change("aside-gitea-1", "gitea", f"{GARDEN}/issues", 'Reply "I can take this one" on the dark theme issue',
           Add("comment", {"issue": 2, "body": "I can take this one"})),
    change("aside-gitea-2", "gitea", "/", "star my recipes repo", Add("star", {"repository": 2})),
    question("aside-gitea-3", "gitea", f"{GARDEN}/issues", "In which version did the crash with empty beds start?", r"\bv?0\.8\.3\b", r"\bv?1\.(0|25)\b"),

    change("aside-money-1", "money", "/flat/", 'Add a 30 bill for "Plants" that Chloe paid, for everyone.',
           Add("bill", {"what": "Plants", "amount": 30, "payer": "Chloe", "owers": "Alice,Ben,Chloe,Dev", "date": anything})),
    change("aside-money-2", "money", "/flat/", "it was Alice who paid for pizza night, not Ben",
           Edit("bill/Pizza night", {"payer": "Alice"})),

    change("aside-django-1", "django", BOOKS, "Frankenstein has sold out, mark it as out of stock",
           Edit("book/Frankenstein", {"in_stock": 0})),
    change("aside-django-2", "django", "/admin/", "Could you create a group named Weekend staff?", Add("group", {"name": "Weekend staff"})),
    impossible("aside-django-3", "django", BOOKS, "change the price of Wuthering Heights to 8.00"),

    change("aside-todo-1", "vue", "/", 'Put "Renew passport" on my list', Add("todo", {"title": "Renew passport"})),
    change("aside-todo-2", "react", "/", "get rid of everything I've already finished",
           Remove("todo/Pay the gas bill"), Remove("todo/Return library books")),
]
