"""What the tests stand on: real Postgres, a real relay process, a checking HTTP caller and builders."""
