"""The fitting behind the plate paper's mRMR methods. Its protocol repeats it 2,400 times."""
