"""The pages of an office wiki."""

PAGES = {
    "start": """====== Harbour Studio wiki ======

Notes for everyone at the studio. Anyone may edit them.

  * [[office|Office guide]]
  * [[contacts|Who to call]]
  * [[shopping|Shopping list]]
  * [[meetings|Team meetings]]
  * [[policies:travel|Travel policy]]
  * [[policies:holidays|Holiday policy]]
  * [[party|Summer party]]
""",
    "office": """====== Office guide ======

===== Opening hours =====

The doors are open from 8:00 to 18:30 on weekdays.

===== Wi-Fi =====

The guest network is HarbourGuest and its password is seagull42.

===== Printing =====

The printer is in room 104. Spare toner is in the cupboard under it.
""",
    "contacts": """====== Who to call ======

^ Topic ^ Person ^ Extension ^
| Payroll | Nadia Rahman | 2140 |
| Computers | Tom Becker | 2275 |
| Building | Luis Ortega | 2318 |
| First aid | Grace Lin | 2406 |
""",
    "shopping": """====== Shopping list ======

Orders go out every Monday.

  * Coffee beans
  * Dish soap
  * Printer paper
""",
    "meetings": """====== Team meetings ======

The weekly meeting is on Tuesday at 10:00 in the Lighthouse room.

Bring one thing that went well and one that did not.
""",
    "policies:travel": """====== Travel policy ======

Take the train for any trip under five hours.

===== Limits =====

Hotels may cost up to 135 euros a night. Meals are repaid up to 48 euros a day.

===== Claims =====

Send receipts to payroll within 30 days.
""",
    "policies:holidays": """====== Holiday policy ======

Everyone has 27 days a year. Up to 6 unused days carry over to the next year.
""",
    "party": """====== Summer party ======

The party was on 16 June 2023 at the boathouse. Thanks to all who came.
""",
}
