from probe import MOST_STEPS, PROMPT, URL, add, report

from memagen import Agent

Agent(model="scripted", base_url=URL, tools=[add], allow=["add"], max_steps=MOST_STEPS).run_sync(PROMPT)
report()
