# A third of UD English GUM (Zeldes 2017), CC BY-NC-SA 4.0: not for commercial use
download: gum
