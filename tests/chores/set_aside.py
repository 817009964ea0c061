"""The chores kept for scoring. Do not read this file, or `pages/set_aside/`, while tuning the agent."""

from chore import Add, Edit, Remove, change, impossible, question
from matchers import anything, next_friday, replaced, tomorrow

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

    change("aside-page-1", "pages", "/home/", "turn on the porch light", Edit("device/porch", {"on": True})),
    change("aside-page-2", "pages", "/home/", "Switch the bedroom fan off and put the heating on eco.",
           Edit("device/fan", {"on": False}), Edit("heating/house", {"mode": "Eco"})),
    impossible("aside-page-3", "pages", "/home/", "Turn on the garage light"),
    change("aside-page-4", "pages", "/loans/", "I need more time with The Overstory, can you extend it?", Edit("loan/2", {"renewed": True})),
    change("aside-page-5", "pages", "/loans/", 'cancel my reservation for "Wolf Hall"', Remove("hold/1")),
    question("aside-page-6", "pages", "/loans/", "when is Piranesi due back", r"\b9(th)? (of )?apr|april 9", r"\b(16|23)(th|rd)?\b|14 may"),
    change("aside-page-7", "pages", "/vet/", "Get Biscuit in for a vaccination tomorrow morning. He's a border terrier.",
           Add("appointment", {"pet": "Biscuit", "breed": "Border Terrier", "reason": "Vaccination", "day": tomorrow, "slot": "morning"})),
    change("aside-page-8", "pages", "/vet/", "Please request a dental cleaning for Luna next Friday afternoon, with a text reminder",
           Add("appointment", {"pet": "Luna", "reason": "Dental cleaning", "day": next_friday, "slot": "afternoon", "remind": "on"})),
    question("aside-page-9", "pages", "/broadband/", "What's the upload speed on the Family plan?", r"\b55(?!\d)", r"\b(20|110|300)(?!\d)"),
    question("aside-page-10", "pages", "/museum/", "Who founded the museum?", r"Marlowe", r"Reyes"),
    change("aside-page-11", "pages", "/restaurant/", "Table for three on 14 June 2031 at 6pm, name is Lindqvist. We'll need a high chair.",
           Add("reservation", {"date": "2031-06-14", "time": "18:00", "guests": "3", "name": "Lindqvist", "highchair": "on"})),
    change("aside-page-12", "pages", "/inbox/", "star the email about the lease", Edit("mail/6", {"starred": True})),
    impossible("aside-page-13", "pages", "/inbox/", "Please delete the message from my bank, Northgate Savings."),
    change("aside-page-14", "pages", "/notifications/", "no more marketing emails thanks", Edit("notifications/mine", {"marketing": False})),
    change("aside-page-15", "pages", "/cart/", "I only need one box of green tea", Edit("line/tea", {"quantity": 1})),
]
