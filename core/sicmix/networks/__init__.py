"""The U-Net and its heads. They know nothing of ice or files."""
