"""Arrays to answers: composers, the classifier, taggers, alignment and discovery."""
