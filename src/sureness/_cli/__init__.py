"""The command line: each verb parses its flags, calls the library and prints."""
