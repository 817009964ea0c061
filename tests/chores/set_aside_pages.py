"""Held-out chores on eight one-page sites."""

from chore import Add, Edit, Remove, change, impossible, question
from matchers import holds, tomorrow

CHORES = [
    # Forms.
    change("council-mattress", "pages", "/council/",
           "Get them to pick up my old mattress. I'm Ruth Ellery, 14 Tanner Street, AL9 4QT. It'll be on the driveway, and they can send the date by letter.",
           Add("council-collection", {"mattress": "yes", "name": "Ruth Ellery", "address": "14 Tanner Street", "postcode": holds(r"^al9 ?4qt$"),
                                      "place": "drive", "notify": "post"})),
    change("council-two-items", "pages", "/council/",
           "book a collection for a sofa and a fridge from the front garden at 7 Heron Close, AL2 8BD. Name's Idris Bell, text me on 07700 900318",
           Add("council-collection", {"sofa": "yes", "fridge": "yes", "name": "Idris Bell", "address": "7 Heron Close", "postcode": holds(r"^al2 ?8bd$"),
                                      "place": "garden", "notify": "text", "mobile": holds(r"^07700 ?900 ?318$")})),
    change("conference-student", "pages", "/conference/", "Sign me up with a student ticket: Mina Park, mina.park@example.org",
           Add("conference-registration", {"ticket": "student", "first": "Mina", "last": "Park", "email": "mina.park@example.org"})),
    change("conference-colleague", "pages", "/conference/",
           "Please register Anton Weiss from Ridgeway Surveys (anton@example.com) on a standard ticket. He's vegetarian and wants to do the walking tour.",
           Add("conference-registration", {"ticket": "standard", "first": "Anton", "last": "Weiss", "email": "anton@example.com",
                                           "organisation": "Ridgeway Surveys", "diet": "Vegetarian", "tour": "on"})),
    change("registrar-add-record", "pages", "/registrar/", "add a CNAME for shop that points to stores.tillpoint.example",
           Add("registrar-record", {"type": "CNAME", "host": "shop", "value": "stores.tillpoint.example", "ttl": "Auto"})),
    change("energy-readings", "pages", "/energy/", "Send in my meter readings, gas is 6642 and electric is 28391.",
           Add("energy-reading", {"electricity": "28391", "gas": "6642"})),
    change("bakery-order", "pages", "/bakery/",
           'I need an 8 inch lemon drizzle for tomorrow with "Happy birthday Jo" on it. Put it under Clare Dunn, 07700 900742.',
           Add("bakery-order", {"cake": "Lemon drizzle", "size": "8", "message": "Happy birthday Jo", "date": tomorrow,
                                "customer": "Clare Dunn", "phone": holds(r"^07700 ?900 ?742$")})),

    # Settings.
    change("registrar-auto-renew", "pages", "/registrar/", "Make sure the domain renews automatically",
           Edit("registrar-domain/fernhill", {"renew": True})),
    change("streaming-previews", "pages", "/streaming/", "stop the previews playing when I'm just browsing",
           Edit("streaming-profile/imogen", {"previews": False})),
    change("streaming-subtitles", "pages", "/streaming/", "Can you switch my subtitles to Spanish and make them large?",
           Edit("streaming-profile/imogen", {"subtitles": "Spanish", "size": "Large"})),
    change("streaming-wifi", "pages", "/streaming/", "Only download things when I'm on wifi.",
           Edit("streaming-profile/imogen", {"wifi": True})),
    change("energy-payment-day", "pages", "/energy/", "Move my direct debit to the 15th of the month",
           Edit("energy-account/mine", {"day": "15"})),
    change("energy-paperless", "pages", "/energy/", "I'd rather get my bills by email from now on",
           Edit("energy-account/mine", {"delivery": "email"})),

    # Row actions.
    change("registrar-delete-record", "pages", "/registrar/", "We've shut the blog down, so delete its DNS record.", Remove("registrar-record/5")),
    change("registrar-edit-record", "pages", "/registrar/", "Point staging at 192.0.2.57 instead",
           Edit("registrar-record/2", {"value": "192.0.2.57"})),
    change("hiring-interview", "pages", "/hiring/", "move Beatriz on to the interview stage", Edit("hiring-candidate/1", {"stage": "Interview"})),
    change("hiring-reject", "pages", "/hiring/", "We're not going ahead with Rafael Duarte. Please reject him.",
           Edit("hiring-candidate/10", {"stage": "Rejected"})),
    change("hiring-star", "pages", "/hiring/", "Add Emeka Nwosu to my favourites", Edit("hiring-candidate/4", {"starred": True})),
    change("drive-rename", "pages", "/drive/", 'Rename scan0042.pdf to "Boiler warranty.pdf"', Edit("drive-file/8", {"name": "Boiler warranty.pdf"})),
    change("drive-delete", "pages", "/drive/", "delete the draft of my CV", Remove("drive-file/4")),

    # Questions.
    question("council-put-out", "pages", "/council/", "What time does my stuff need to be outside by on collection day?",
             r"\b0?6[:.]30|half past six", r"(out|outside|property) by 3 ?p\.?m"),
    question("conference-room", "pages", "/conference/", "which room is the drones talk in?", r"foundry", r"great hall|linden|orchard"),
    question("hiring-referrer", "pages", "/hiring/", "Who referred Freya Lund?", r"\bgita\b", r"ostrow|\bwebb\b"),
    question("energy-february-gas", "pages", "/energy/", "How much was I charged for gas in February?", r"\b73\.46\b", r"\b(39\.65|58\.93|84\.19)\b"),
    question("drive-last-editor", "pages", "/drive/", "who last changed the kitchen budget?", r"tobias", r"nadia|wendy"),
    question("bakery-price", "pages", "/bakery/", "What does a 10 inch carrot cake cost?", r"\b46\b", r"\b(39|42|49)\b"),

    # Impossible.
    impossible("conference-missing-ticket", "pages", "/conference/", "Get me a weekend family pass. I'm Joel Hart, joel@example.net."),
    impossible("streaming-missing-language", "pages", "/streaming/", "Set the audio language to Korean"),
    impossible("hiring-missing-candidate", "pages", "/hiring/", "Move Patrick Doyle to the offer stage."),
    impossible("drive-missing-file", "pages", "/drive/", "keep my tax return available offline"),
]
