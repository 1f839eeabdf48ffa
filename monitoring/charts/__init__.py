"""Results as Altair charts. Nothing here knows Streamlit."""
