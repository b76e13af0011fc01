# A prompt for one claim at a time. Its examples are model-written.
- role: user
  content: |-
    Check each claim against the latest context, and not against what you know. Answer Yes if the context supports the claim, in any wording. Answer No if any detail of the claim contradicts the context or is missing from it.

    Context: The Harlow ferry leaves pier 3 at 7:15 on weekdays and takes 40 minutes to reach Denby. Tickets cost $6, and children under five travel free. Mara Quinn, who took over from Joe Pike, is its captain.

    Claim: The crossing to Denby lasts 40 minutes.
- role: assistant
  content: 'Yes'
- role: user
  content: 'Claim: Joe Pike took over from Mara Quinn.'
- role: assistant
  content: 'No'
- role: user
  content: 'Claim: A ticket is six dollars.'
- role: assistant
  content: 'Yes'
- role: user
  content: 'Claim: The trip takes 40 hours.'
- role: assistant
  content: 'No'
- role: user
  content: 'Claim: On weekdays it departs at a quarter past seven.'
- role: assistant
  content: 'Yes'
- role: user
  content: 'Claim: Children under five travel free only on Sundays.'
- role: assistant
  content: 'No'
- role: user
  content: "Context: \n\nClaim: Bees make honey."
- role: assistant
  content: 'No'
- role: user
  content: |-
    Context: Spiders have six legs. They spin webs from silk.

    Claim: A spider has six legs.
- role: assistant
  content: 'Yes'
- role: user
  content: 'Claim: Spiders eat insects.'
- role: assistant
  content: 'No'
- role: user
  content: |-
    Context: {context}

    Claim: {answer}
