# The help pages of an imaginary shop.
- question: How long do I have to return an order, and when is the refund paid?
  context: Orders can be returned for 30 days. We pay refunds 5 days after the parcel reaches us.
  reference: You have 30 days to return it. The refund is paid 5 days after the parcel arrives.
- question: What does delivery cost, and how long does it take?
  context: Delivery costs 6 euros and takes 3 working days. We do not deliver on Sundays.
  reference: You pay 6 euros for delivery. It takes 3 working days.
- question: How long is a reset link valid, and how long must the new password be?
  context: A reset link expires after 45 minutes. Passwords need 12 characters.
  reference: The link is valid for 45 minutes. The new password needs 12 characters.
- question: How long is the warranty, and how long does a repair take?
  context: Every product has a warranty of 24 months. Our workshop needs 10 days for a repair.
  reference: The warranty lasts 24 months. A repair takes 10 days.
- question: What does membership cost, and what discount does it give?
  context: Members pay 20 euros a year and get a discount of 8 percent. Gift cards are excluded.
  reference: Membership costs 20 euros a year. It gives a discount of 8 percent.
