"""What survey tools and people call the usual columns, the likeliest name first."""

import re

RESPONDENT = (
    *("respondent", "sys_RespNum", "ResponseId", "respID", "respondent_id", "respondent_number", "resp_num", "resp"),
    *("uuid", "record", "case_id", "participant", "participant_id", "unit_id", "id", "case", "serial", "person"),
    "individual",
)
TASK = (
    *("task", "qID", "question", "task_id", "task_number", "task_no", "set", "choice_set", "choice_task", "ques"),
    *("obsID", "chid", "screen", "scenario"),
)
CONCEPT = ("concept", "altID", "alternative", "alt", "concept_id", "profile", "option")
ITEM = ("item", "item_id", "item_name", "product", "dish")
CHOSEN = ("chosen", "choice", "response", "selected", "y", "answer", "quantity", "qty", "bought", "ordered")
SHOWN = ("shown", "available", "availability", "avail", "offered", "displayed")
HOLDOUT = ("holdout_task", "holdout", "is_holdout")
PRICE = ("price", "price_shown", "price_level", "prix", "preis", "precio", "prijs")
VERSION = ("version", "vers_CBCONJOINT", "question_set", "block", "design_version", "Version (0 = Fixed Task)")
FINISHED = ("finished", "complete", "completed")
DURATION = ("seconds", "Duration (in seconds)", "Duration__in_seconds_", "sys_ElapsedTime", "qtime")

QUALTRICS, LIGHTHOUSE, LOGITR = "Qualtrics", "Sawtooth Lighthouse", "cbcTools or logitr"

ITEM_COLUMN = re.compile(r"(price|chosen)([\s_.-]*[_.-][\s_]*)(.+)", re.I)
AVAILABLE = re.compile(rf"(is[\s_]?)?(av|avl|verf(ü|ue)gbar|dispo(nib\w+)?|beschikbaar|{'|'.join(SHOWN)})", re.I)
BUY_WORD = re.compile(r"buy|purchas|dual|none|kauf|achet|compra", re.I)
COUNT_WORD = re.compile(
    r"stop|transfer|change|layover|number|count\b|(?<![a-z])(n|no|nr|num)[_.\s]|delay|wait|fee", re.I
)
PRICE_WORD = re.compile(r"price|prc|prix|preis|precio|prijs", re.I)
SHOWN_WORD = re.compile("|".join(SHOWN), re.I)
VERSION_WORD = re.compile(r"version", re.I)
# Other answers about a concept. As attributes they would give its choice away.
OUTCOME_WORD = re.compile(r"rating|rank|score|utility", re.I)
CHOSEN_WORD = re.compile(r"chosen|choice|select|pick|qty|quantity|bought|order|basket", re.I)
# Bookkeeping that describes the interview or the file, not the respondent.
SYSTEM = re.compile(
    r"sys_.*|q_.*|(start|end|recorded)_?date|date|status|progress|distributionchannel|externalreference|responseset"
    r"|profileid|obsid|qid|record|uuid|none_option|would_buy|v\d+|.*_cbconjoint|[fk]([-._]\d+){2,3}",
    re.I,
)
