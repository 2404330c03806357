"""A menu with one of each kind of rule, and what a design may vary in it."""

MENU = b"""\
item,section,base_price,cost,min_picks,max_picks,ours,max_quantity,requires,excludes,contract,speed,description
Basic,Plans,20,9,1,1,,,,,12 months,50,For mail and browsing
Fast,Plans,40,12,,,,,,,12 months,250,
Rival fibre,Plans,30,,,,0,,,,None,,
TV,Extras,10,4,,,,,Basic|Fast,,,,80 channels
Streaming,Extras,8,3,,,,,Basic|Fast,TV,,,
SIM card,Extras,5,1,,,,4,,,,,
"""
DISCOUNTS = b"""discount,items,at_least,percent,amount,off
Three or more,Extras,3,10,,
Family,SIM card,2,,3,Basic|Fast
"""
CONTRACTS = ["None", "12 months", "24 months"]
FEATURES = {"contract": {"Basic": CONTRACTS, "Fast": CONTRACTS}, "speed": {"Basic": [50, 100], "Fast": [250, 500]}}
