"""Who changed which file of a project, with every version kept, and the way back."""
