"""Survey designs: which profiles or menu prices each respondent sees."""
