"""The vision-language models that answer claims."""
