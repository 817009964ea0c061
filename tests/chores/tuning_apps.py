"""The chores on real apps that the agent may be tuned on."""

from chore import Add, Edit, Remove, change, impossible, question
from matchers import anything, extended, holds, replaced

GARDEN = "/sam/garden-planner"
BOOKS = "/admin/bookshop/book/"

CHORES = [
    change("wiki-add-item", "wiki", "/doku.php?id=shopping", "add green tea to the shopping list",
           Edit("page/shopping", {"text": extended("green tea")})),
    change("wiki-fix-password", "wiki", "/doku.php?id=start",
           "The guest wifi password is now pelican77. Can you update the office guide?",
           Edit("page/office", {"text": replaced("seagull42", "pelican77")})),
    change("wiki-new-page", "wiki", "/doku.php?id=start",
           'Make a new page called parking that says "Visitors park behind the bakery."',
           Add("page", {"id": "parking", "text": holds("visitors park behind the bakery")})),
    question("wiki-hotel-limit", "wiki", "/doku.php?id=start", "How much am I allowed to spend on a hotel per night?",
             r"\b135\b", r"\b48\b"),
    impossible("wiki-missing-row", "wiki", "/doku.php?id=contacts", "Change Olivia Brandt's extension to 2550"),

    change("gitea-close-issue", "gitea", f"{GARDEN}/issues", "Close the issue about the typo in the install guide",
           Edit("issue/3", {"closed": 1})),
    change("gitea-new-issue", "gitea", GARDEN, 'Please file an issue titled "Seed list is not sorted".',
           Add("issue", {"repository": 1, "title": "Seed list is not sorted", "body": anything})),
    change("gitea-label-issue", "gitea", f"{GARDEN}/issues/6", "tag this as a bug",
           Edit("issue/6", {"labels": "bug"})),
    question("gitea-assignee", "gitea", GARDEN, "who's the frost dates issue assigned to?",
             r"priya", r"(assigned to|assignee is|assignee:)\W+(jonas|sam)|nobody|no one|unassigned"),
    impossible("gitea-missing-issue", "gitea", f"{GARDEN}/issues", "Close the issue about the broken login button."),

    change("money-add-bill", "money", "/flat/", "Ben paid 18.50 for light bulbs, split between all of us. Put it in please",
           Add("bill", {"what": holds("light ?bulbs"), "amount": 18.5, "payer": "Ben", "owers": "Alice,Ben,Chloe,Dev", "date": anything})),
    change("money-add-member", "money", "/flat/", "Farah just moved in, add her",
           Add("member", {"name": "Farah", "weight": 1, "activated": 1})),
    change("money-fix-amount", "money", "/flat/", "The internet bill was actually 39, not 36. Could you fix it?",
           Edit("bill/Internet", {"amount": 39})),
    change("money-delete-bill", "money", "/flat/", "get rid of the cinema bill", Remove("bill/Cinema")),
    question("money-who-paid", "money", "/flat/", "Who paid for the electricity?",
             r"\bdev\b", r"(alice|ben|chloe) paid|paid by (alice|ben|chloe)|^\W*(alice|ben|chloe)\b"),

    change("django-change-price", "django", "/admin/", "Set the price of Middlemarch to 11.99",
           Edit("book/Middlemarch", {"price": 11.99})),
    change("django-add-book", "django", BOOKS, "We've got a new title in: Dracula by Bram Stoker, fiction, 9.50. Please add it.",
           Add("book", {"title": "Dracula", "author": "Bram Stoker", "genre": "Fiction", "price": 9.5, "in_stock": 1})),
    change("django-delete-book", "django", BOOKS, 'remove "Theory of Heat" from the catalogue', Remove("book/Theory of Heat")),
    question("django-ask-price", "django", "/admin/", "what do we charge for Silent Spring?",
             r"\b16[.,]50?\b", r"\b(?!16)\d+[.,]50\b"),

    change("todo-add", "react", "/", "remind me to water the plants",
           Add("todo", {"title": holds("^water (the )?plants$")})),
    change("todo-complete", "vue", "/", "I've called the dentist, tick that off",
           Edit("todo/Call the dentist", {"completed": True})),
    change("todo-delete", "react", "/", 'Delete "Walk the dog".', Remove("todo/Walk the dog")),
    question("todo-count", "vue", "/", "How many things do I still have to do?", r"\b(5|five)\b", r"\b(4|6|7|four|six|seven) (\w+ )?(left|remaining|to do)"),
    impossible("todo-missing", "react", "/", "mark wash the car as done"),
]
