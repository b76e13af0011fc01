# A prompt for one claim at a time. Its examples are model-written.
- role: user
  content: |-
    Check each claim against its context. Answer Yes if the context supports the claim, in any wording. Answer No if any detail of the claim contradicts the context or is missing from it. Answer Greeting if it is only a courtesy, a heading or a remark that states no fact.

    Context: The Harlow ferry leaves pier 3 at 7:15 on weekdays and takes 40 minutes to reach Denby. Tickets cost $6, and children under five travel free. Mara Quinn, who took over from Joe Pike, is its captain.

    Claim: The crossing to Denby lasts 40 minutes.
- role: assistant
  content: 'Yes'
- role: user
  content: 'Claim: _Timetable_'
- role: assistant
  content: Greeting
- role: user
  content: 'Claim: Joe Pike took over from Mara Quinn.'
- role: assistant
  content: 'No'
- role: user
  content: 'Claim: Good morning, here is what I found.'
- role: assistant
  content: Greeting
- role: user
  content: 'Claim: A ticket is six dollars.'
- role: assistant
  content: 'Yes'
- role: user
  content: 'Claim: The ferry has a café on board.'
- role: assistant
  content: 'No'
- role: user
  content: 'Claim: I could be mistaken, though I believe the following.'
- role: assistant
  content: Greeting
- role: user
  content: 'Claim: The trip takes 40 hours.'
- role: assistant
  content: 'No'
- role: user
  content: 'Claim: On weekdays it departs at a quarter past seven.'
- role: assistant
  content: 'Yes'
- role: user
  content: 'Claim: Reply'
- role: assistant
  content: Greeting
- role: user
  content: 'Claim: Children under five travel free only on Sundays.'
- role: assistant
  content: 'No'
- role: user
  content: |-
    Context: {context}

    Claim: {answer}
