"""One model, trained on all labelled rows, to keep and to predict new rows with."""
